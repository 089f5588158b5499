---`nightdesk/symbol`: asks the user's language servers about a symbol. A rename comes back as its edits.
local buffers = require("nightdesk.buffers")
local files = require("nightdesk.language.files")
local reports = require("nightdesk.language.reports")
local waiting = require("nightdesk.language.waiting")

local M = {}

local PATIENCE_MS, FIRST_REPORT_MS = 50000, 2000 -- The server waits a minute.
local METHODS = {
  references = "textDocument/references",
  definition = "textDocument/definition",
  type = "textDocument/hover",
  rename = "textDocument/rename",
  renameFile = "workspace/willRenameFiles",
}

---@class nightdesk.SymbolQuery
---@field action "references"|"definition"|"type"|"rename"|"renameFile"
---@field path string
---@field line integer From 0.
---@field character integer In UTF-16 code units.
---@field newName string

---@return fun(uri: string, position: lsp.Position): integer column In the encoding `to`.
local function recounting(from, to)
  local texts = {}
  return function(uri, position)
    if from == to then
      return position.character
    elseif not texts[uri] then
      local buf, path = buffers.by_uri(uri), vim.uri_to_fname(uri)
      texts[uri] = buf and vim.api.nvim_buf_get_lines(buf, 0, -1, true)
        or vim.fn.filereadable(path) == 1 and vim.fn.readfile(path)
        or {}
    end
    local line = texts[uri][position.line + 1] or ""
    return vim.str_utfindex(line, to, vim.str_byteindex(line, from, position.character, false), false)
  end
end

local function request_for(client, query, uri)
  local params = { files = { { oldUri = uri, newUri = vim.uri_from_fname(query.newName) } } }
  if query.action ~= "renameFile" then
    local character = recounting("utf-16", client.offset_encoding)(uri, query)
    params = {
      textDocument = { uri = uri },
      position = { line = query.line, character = character },
      context = query.action == "references" and { includeDeclaration = true } or nil,
      newName = query.action == "rename" and query.newName or nil,
    }
  end
  return { client = client, method = METHODS[query.action], params = params }
end

local function answer_from(request, action)
  local result, column, places = request.result, recounting(request.client.offset_encoding, "utf-16"), {}
  local function add(uri, range, new_text)
    table.insert(places, vim.startswith(uri, "file:") and {
      path = vim.uri_to_fname(uri),
      line = range.start.line,
      character = column(uri, range.start),
      endLine = range["end"].line,
      endCharacter = column(uri, range["end"]),
      newText = new_text,
    } or nil)
  end
  if action == "type" then
    return { text = table.concat(vim.lsp.util.convert_input_to_markdown_lines(result.contents), "\n") }
  elseif action == "references" or action == "definition" then
    for _, each in ipairs(vim.islist(result) and result or { result }) do
      add(each.uri or each.targetUri, each.range or each.targetSelectionRange)
    end
    return { places = places }
  end
  for key, change in pairs(result.documentChanges or result.changes or {}) do
    if change.kind then
      return { problem = request.client.name .. " would also create, move or delete a file." }
    end
    for _, edit in ipairs(change.edits or change) do
      add(change.edits and change.textDocument.uri or key, edit.range, edit.newText)
    end
  end
  return { places = places }
end

---@param root string
---@param query nightdesk.SymbolQuery
---@return { places?: table[], text?: string, problem?: string }
function M.answer(root, query)
  local deadline = vim.uv.now() + PATIENCE_MS
  local bufs, fresh = files.load(root, { query.path }, deadline)
  -- Until a server has read its project, it answers for the open files alone.
  reports.await(fresh, vim.uv.now() + FIRST_REPORT_MS)
  reports.ask(bufs, deadline)
  local problem = ("No language server in Neovim offers %s for this file."):format(query.action)
  for _, client in
    ipairs(bufs[1] and files.clients({ bufnr = bufs[1], method = METHODS[query.action] }) or {})
  do
    local request = waiting.answers({ request_for(client, query, vim.uri_from_bufnr(bufs[1])) }, deadline)[1]
    if request.result and next(request.result) then
      return answer_from(request, query.action)
    end
    problem = request.problem or client.name .. " found nothing."
  end
  return { problem = problem }
end

return M
