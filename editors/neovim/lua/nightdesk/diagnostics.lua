---What other language servers and linters found, for the agent.
local buffers = require("nightdesk.buffers")

local M = {}

local SEVERITIES = { "error", "warning", "information", "hint" }
local QUIET_MS, LONGEST_MS = 150, 1000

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

local function has_other_sources(buf)
  return #vim.lsp.get_clients({ bufnr = buf }) > #vim.lsp.get_clients({ bufnr = buf, name = "nightdesk" })
end

---@param params { uri: string, settle: boolean }
---@param answer fun(problems: nightdesk.Problem[])
function M.report(params, answer)
  local buf = buffers.by_uri(params.uri)
  if not buf or not params.settle or not has_other_sources(buf) then
    return answer(buf and M.problems(buf) or {})
  end
  local timer, deadline, watch = assert(vim.uv.new_timer()), vim.uv.now() + LONGEST_MS, nil
  local finish = vim.schedule_wrap(function()
    if not timer:is_closing() then
      timer:close()
      pcall(vim.api.nvim_del_autocmd, watch) -- It is gone if the buffer is.
      answer(vim.api.nvim_buf_is_loaded(buf) and M.problems(buf) or {})
    end
  end)
  watch = vim.api.nvim_create_autocmd("DiagnosticChanged", {
    buffer = buf,
    callback = function()
      timer:start(math.max(0, math.min(QUIET_MS, deadline - vim.uv.now())), 0, finish)
    end,
  })
  timer:start(LONGEST_MS, 0, finish)
end

return M
