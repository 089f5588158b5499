---`:Nightdesk rules`: what the user has always allowed in this project.
local list = require("nightdesk.list")

local M = {}

---@param project nightdesk.Project
function M.open(project)
  -- stylua: ignore
  list.open(project, {
    title = "Nightdesk rules",
    empty = "Nothing is always allowed here. gA, as the answer to a question, adds a rule.",
    load = function(show) project:call("rules.list", {}, show) end,
    row = function(rule) return { rule.rule, rule.kind } end,
    keys = {
      { "x", "remove", function(rule, refresh) project:call("rules.remove", { id = rule.id }, refresh) end },
    },
  })
end

return M
