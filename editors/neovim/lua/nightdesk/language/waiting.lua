---Waiting inside the coroutine that answers a request, so that Neovim goes on meanwhile.
local M = {}

local POLL_MS = 20

---Let whatever is scheduled run first.
---@param ms integer
function M.pause(ms)
  local waiting = coroutine.running()
  vim.defer_fn(function()
    coroutine.resume(waiting)
  end, ms)
  coroutine.yield()
end

---@param condition fun(): any
---@param deadline integer By `vim.uv.now()`.
---@return boolean in_time
function M.till(condition, deadline)
  while not condition() do
    if vim.uv.now() >= deadline then
      return false
    end
    M.pause(POLL_MS)
  end
  return true
end

---@class nightdesk.Request
---@field client vim.lsp.Client
---@field method string
---@field params table
---@field result? any
---@field problem? string

---Send the requests together, and give each its `result` or its `problem`.
---@generic T: nightdesk.Request
---@param requests T[]
---@param deadline integer
---@return T[]
function M.answers(requests, deadline)
  local open = {}
  for _, request in ipairs(requests) do
    open[request], request.problem = true, request.client.name .. " did not answer."
    local _, id = request.client:request(request.method, request.params, function(failure, result)
      open[request], request.result, request.problem = nil, result, failure and failure.message
    end)
    open[request] = open[request] and id
  end
  M.till(function()
    return not next(open)
  end, deadline)
  for request, id in pairs(open) do
    request.client:cancel_request(id)
  end
  return requests
end

return M
