---What other language servers and linters found in one buffer, for the agent.
local M = {}

local SEVERITIES = { "error", "warning", "information", "hint" }

---@param buf integer
---@param first? integer From 1, and inclusive like `last`.
---@param last? integer
---@return nightdesk.Problem[]
function M.problems(buf, first, last)
  local found = vim.tbl_filter(function(each)
    return not first or (each.lnum < last and each.end_lnum + 1 >= first)
  end, vim.diagnostic.get(buf))
  return vim.tbl_map(function(each)
    local severity = SEVERITIES[each.severity]
    return { message = each.message, line = each.lnum + 1, severity = severity, source = each.source or "" }
  end, found)
end

return M
