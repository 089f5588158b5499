---What the server tells and asks the editor.
local buffers = require("nightdesk.buffers")
local diagnostics = require("nightdesk.diagnostics")
local edits = require("nightdesk.edits")
local errors = require("nightdesk.language.errors")
local symbols = require("nightdesk.language.symbols")

local M = {}

---@return any
function M.without_nulls(value)
  if type(value) == "table" then
    for key, item in pairs(value) do
      value[key] = M.without_nulls(item)
    end
  elseif value == vim.NIL then
    return nil
  end
  return value
end

---Neovim runs the handler of a request in a coroutine, so the answer can come later.
---@param handle fun(params: any, answer: fun(result: any))
local function answering_later(handle)
  return function(_, params)
    local waiting = coroutine.running()
    handle(
      M.without_nulls(params),
      vim.schedule_wrap(function(result)
        coroutine.resume(waiting, result)
      end)
    )
    return (coroutine.yield())
  end
end

---@param root string
---@param listener nightdesk.Listener
---@return table<string, lsp.Handler>
function M.of(root, listener)
  return {
    ["nightdesk/event"] = function(_, event)
      listener.event(M.without_nulls(event))
    end,
    ["nightdesk/approve"] = answering_later(listener.approve),
    ["nightdesk/diagnostics"] = function(_, params)
      local buf = buffers.by_uri(params.uri)
      return buf and diagnostics.problems(buf) or {}
    end,
    ["nightdesk/errors"] = function(_, params, context)
      buffers.reload_changed(vim.lsp.get_client_by_id(context.client_id))
      return errors.list(root, params)
    end,
    ["nightdesk/symbol"] = function(_, params)
      return symbols.answer(root, params)
    end,
    ["nightdesk/edit"] = function(_, params, context)
      return { applied = edits.apply(assert(vim.lsp.get_client_by_id(context.client_id)), params) }
    end,
    ["nightdesk/save"] = function(_, params)
      return { saved = edits.save(params.uris) }
    end,
  }
end

return M
