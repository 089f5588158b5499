---Gets the findings of language servers: by asking those that can be asked, and by waiting for the others.
local files = require("nightdesk.language.files")
local waiting = require("nightdesk.language.waiting")

local M = {}

local QUIET_MS = 150
local PULL, TSSERVER = "textDocument/diagnostic", "typescript.tsserverRequest"

---TypeScript publishes in parts, and nothing if a file stays clean. Its own requests give a whole answer.
local function is_typescript(client)
  local commands = vim.tbl_get(client.server_capabilities, "executeCommandProvider", "commands")
  return vim.list_contains(commands or {}, TSSERVER)
end

local function questions(client, buf)
  local uri = vim.uri_from_bufnr(buf)
  if is_typescript(client) then
    return vim.tbl_map(function(name)
      local params = { command = TSSERVER, arguments = { name, { file = uri } } }
      return { client = client, buf = buf, method = "workspace/executeCommand", params = params }
    end, { "syntacticDiagnosticsSync", "semanticDiagnosticsSync" })
  end
  local request = { client = client, buf = buf, method = PULL, params = { textDocument = { uri = uri } } }
  return client:supports_method(PULL, buf) and { request } or {}
end

local function errors_in(result)
  local found = {}
  for _, each in ipairs(result.body or result.items or {}) do
    if each.category == "error" then
      table.insert(found, { message = each.text, line = each.start.line })
    elseif each.range and (each.severity or 1) == 1 then
      table.insert(found, { message = each.message, line = each.range.start.line + 1 })
    end
  end
  return found
end

---Neovim itself asks only about buffers that are on the screen. An answer also shows that a server has
---read its project.
---@param bufs integer[]
---@param deadline integer
---@return table<integer, nightdesk.Problem[]> errors Of each buffer that a server answered for.
function M.ask(bufs, deadline)
  local requests, errors = {}, {}
  for _, buf in ipairs(bufs) do
    for _, client in ipairs(files.clients({ bufnr = buf })) do
      vim.list_extend(requests, questions(client, buf))
    end
  end
  for _, request in ipairs(waiting.answers(requests, deadline)) do
    if type(request.result) == "table" then
      errors[request.buf] = vim.list_extend(errors[request.buf] or {}, errors_in(request.result))
    end
  end
  return errors
end

---Whether `ask` gives a fresher form of this finding.
---@param diagnostic vim.Diagnostic
function M.is_asked_for(diagnostic)
  for _, client in ipairs(files.clients()) do
    if diagnostic.namespace == vim.lsp.diagnostic.get_namespace(client.id, false) then
      return is_typescript(client)
    end
  end
  return vim.tbl_get(diagnostic, "user_data", "lsp") ~= nil
end

---A client that knows no definitions and has found nothing, such as one for completion, may never report.
local function will_publish(client, buf)
  local namespace = vim.lsp.diagnostic.get_namespace(client.id, false)
  return not questions(client, buf)[1]
    and (
      client:supports_method("textDocument/definition", buf)
      or next(vim.diagnostic.count(nil, { namespace = namespace }))
    )
end

---Wait until the servers that cannot be asked have reported, and have fallen quiet.
---@param bufs integer[]
---@param deadline integer
function M.await(bufs, deadline)
  local function is_awaited(buf)
    return vim.iter(files.clients({ bufnr = buf })):any(function(client)
      return will_publish(client, buf)
    end)
  end
  local heard
  local watch = vim.api.nvim_create_autocmd("DiagnosticChanged", {
    callback = function(event)
      heard = (heard or vim.list_contains(bufs, event.buf)) and vim.uv.now()
    end,
  })
  waiting.till(function()
    return heard and vim.uv.now() - heard >= QUIET_MS or not vim.iter(bufs):any(is_awaited)
  end, deadline)
  vim.api.nvim_del_autocmd(watch)
end

return M
