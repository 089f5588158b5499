local Project = require("nightdesk.project")
local config = require("nightdesk.config")

local M = {}

local PATIENCE_MS = 30000
local REPORT = { ok = "ok", warning = "warn", error = "error" }

function M.check()
  vim.health.start("Plugin")
  local command, problem = config.command()
  if not command then
    return vim.health.error(assert(problem))
  end
  vim.health.ok("Server command: " .. table.concat(command, " "))

  local project, answered = Project.get(), false
  vim.health.start("Server for " .. project.root)
  local checks, failure
  local cancel = project.server:call("doctor", {}, function(...)
    answered, checks, failure = true, ...
  end)
  vim.wait(PATIENCE_MS, function()
    return answered
  end)
  if not checks then
    cancel()
    return vim.health.error(failure, "Its output is in " .. vim.lsp.log.get_filename())
  end
  for _, check in ipairs(checks) do
    vim.health[REPORT[check.state]](check.name .. ": " .. check.detail)
  end
end

return M
