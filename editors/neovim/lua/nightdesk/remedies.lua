---The step that the server offers with an error or a notice.
local text = require("nightdesk.text")

local M = {}

---@type table<string, fun(project: nightdesk.Project, argument: table)>
-- stylua: ignore
local IN_EDITOR = {
  setUpModel = function(project) require("nightdesk.settings").set_up_model(project) end,
  openSettings = function() vim.cmd.help("nightdesk-options") end,
  openReport = function(project, argument) require("nightdesk.windows").open_file(project, argument.path) end,
  showChange = function(project, argument) require("nightdesk.log").show_diff(project, argument) end,
}

local function run(project, remedy)
  if IN_EDITOR[remedy.command] then
    return IN_EDITOR[remedy.command](project, remedy.argument)
  end
  require("nightdesk.jobs").run(
    project,
    remedy.command,
    remedy.argument,
    require("nightdesk.reports").message
  )
end

---@param project nightdesk.Project
---@param remedy? nightdesk.Remedy
function M.offer(project, remedy)
  if not remedy then
    return
  end
  local about = remedy.argument.name or remedy.argument.path and vim.fs.basename(remedy.argument.path)
  project.chat.offers:add(remedy.title .. (about and ": " .. about or ""), function(taken)
    if remedy.askFor == "" then
      taken()
      return run(project, remedy)
    end
    vim.ui.input({ prompt = text.one_line(remedy.title) .. ": " }, function(given)
      if given and given ~= "" then
        remedy.argument[remedy.askFor] = vim.trim(given)
        taken()
        run(project, remedy)
      end
    end)
  end)
end

return M
