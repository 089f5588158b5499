---`:Nightdesk` and its subcommands.
local Project = require("nightdesk.project")
local arguments = require("nightdesk.arguments")
local asking = require("nightdesk.asking")
local jobs = require("nightdesk.jobs")
local log = require("nightdesk.log")
local reports = require("nightdesk.reports")
local sessions = require("nightdesk.sessions")
local skills = require("nightdesk.skills")
local text = require("nightdesk.text")

local M = {}

---@class nightdesk.Subcommand
---@field run fun(project: nightdesk.Project, rest: string, range?: [integer, integer])
---@field complete? fun(project: nightdesk.Project, lead: string, line: string): string[]

local function on_session(name, done)
  return function(project, rest)
    local session = project.chat.session
    if not session then
      return text.warn("No conversation is open. Resume one with :Nightdesk sessions.")
    end
    jobs.run(project, name, { sessionId = session, focus = rest ~= "" and rest or nil }, done)
  end
end

local function setting(label, name)
  return function(project, value)
    project:call(value == "" and "status" or "configure", { [name] = value }, function(status)
      project.status = status
      project.server.overrides[name] = value ~= "" and value or project.server.overrides[name]
      project:changed()
      text.notice(("%s is %s"):format(label, status[name] ~= "" and status[name] or "not set"))
    end)
  end
end

local function choices(words)
  return function()
    return words
  end
end

local function mentions(project, lead)
  return lead:find("^[@/]") and arguments.mentions(project, lead) or {}
end

local function usage(project, days)
  project:call("usage", { days = tonumber(days) or (days ~= "" and days or nil) }, function(roles)
    local rows = { { "role", "calls", "input", "cached", "output", "cost" } }
    for _, each in ipairs(roles) do
      local used = each.usage
      local input, cached =
        text.short(used.inputTokens + used.cacheWriteTokens), text.short(used.cacheReadTokens)
      table.insert(rows, {
        each.role,
        tostring(each.calls),
        input,
        cached,
        text.short(used.outputTokens),
        ("$%.2f"):format(used.cost),
      })
    end
    local title = "Usage in the last " .. text.counted(tonumber(days) or 30, "day")
    vim.notify(#roles == 0 and title .. ": none" or title .. "\n" .. table.concat(text.columns(rows), "\n"))
  end)
end

local function cancel(project)
  if not project.chat:busy() and not next(project.jobs) then
    return text.notice("Nothing is running.")
  end
  project.chat:cancel()
  jobs.cancel(project)
end

local function chat(project)
  project.chat.panel:focus()
  local question = project.questions:first()
  if question then
    project.chat.panel:reveal(question)
  end
end

local function toggle(project)
  local panel = project.chat.panel
  if panel:visible() then
    panel:close()
  else
    panel:focus()
  end
end

-- stylua: ignore
---@type table<string, nightdesk.Subcommand>
local SUBCOMMANDS = {
  ask = { run = asking.ask, complete = mentions },
  edit = { run = asking.edit, complete = mentions },
  fix = { run = asking.fix },
  image = { run = asking.image, complete = arguments.files },
  chat = { run = chat },
  toggle = { run = toggle },
  new = { run = function(project) project.chat:switch() end },
  cancel = { run = cancel },
  allow = { run = function(project) project.questions:allow("once") end },
  always = { run = function(project) project.questions:allow("always") end },
  reject = { run = function(project, reason) project.questions:reject(reason) end },
  diff = { run = function(project) project.questions:diff() end },
  undo = { run = on_session("undo", reports.message) },
  review = { run = on_session("review", reports.message) },
  compact = { run = on_session("compact") },
  sessions = { run = sessions.pick },
  search = { run = sessions.search },
  skills = { run = skills.run, complete = skills.complete },
  log = { run = log.open, complete = arguments.skills },
  curate = jobs.curate,
  trial = jobs.trial,
  evolve = jobs.evolve,
  usage = { run = usage },
  mode = { run = setting("mode", "approval"), complete = choices({ "plan", "ask", "edits", "auto" }) },
  model = { run = setting("model", "model") },
  effort = { run = setting("effort", "effort"), complete = choices({ "none", "low", "medium", "high", "xhigh", "max" }) },
}

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, rest = vim.trim(call.args):match("^(%S*)%s*(.*)$")
  local range = call.range > 0 and { call.line1, call.line2 } or nil
  local subcommand = SUBCOMMANDS[name ~= "" and name or range and "ask" or "chat"]
  if not subcommand then
    return text.warn(
      ("There is no subcommand %q. To ask, use :Nightdesk ask. <Tab> lists the rest."):format(name)
    )
  end
  subcommand.run(Project.get(), rest, range)
end

---@param lead string
---@param line string Up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match("N%a*%s+(%S+)%s")
  if not name then
    return arguments.starting(lead, vim.fn.sort(vim.tbl_keys(SUBCOMMANDS)))
  end
  local complete = vim.tbl_get(SUBCOMMANDS, name, "complete")
  local found = complete and complete(Project.get(), lead, line) or {}
  return complete == mentions and found or arguments.starting(lead, found)
end

return M
