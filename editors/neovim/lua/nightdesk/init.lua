local M = {}

---For a statusline: what Nightdesk is doing in the current project, or "" if it has not started there.
---@return ""|"idle"|"working"|"reviewing"|"waiting"
function M.status()
  local projects = package.loaded["nightdesk.project"]
  local project = projects and projects.existing()
  return project and project:state() or ""
end

return M
