---`nightdesk/errors`: the errors of a project, also in closed files that an edit may break.
local files = require("nightdesk.language.files")
local reports = require("nightdesk.language.reports")
local roots = require("nightdesk.root")
local waiting = require("nightdesk.language.waiting")

local M = {}

local LOOK_MS, SETTLE_MS, ASK_MS = 6000, 1000, 3000 -- The server waits ten seconds.
local MOST_SYMBOLS, MOST_USERS = 50, 30

---@type table<string, true> The files that were announced. Only there can a new error be told from an old one.
local announced = {}

---Where the file's top-level names and the members of its classes are.
local function name_positions(symbols)
  local kinds, positions = vim.lsp.protocol.SymbolKind, {}
  for _, symbol in ipairs(symbols) do -- The list grows as it is read.
    table.insert(positions, (symbol.selectionRange or symbol.location.range).start)
    if symbol.kind == kinds.Class or symbol.kind == kinds.Interface then
      vim.list_extend(symbols, symbol.children or {})
    end
  end
  return vim.list_slice(positions, 1, MOST_SYMBOLS)
end

---The project's files that use what these buffers define.
local function users(root, bufs, deadline)
  local outlines, searches, found = {}, {}, {}
  for _, buf in ipairs(bufs) do
    for _, client in ipairs(files.clients({ bufnr = buf, method = "textDocument/references" })) do
      local params = { textDocument = { uri = vim.uri_from_bufnr(buf) } }
      table.insert(outlines, { client = client, method = "textDocument/documentSymbol", params = params })
    end
  end
  for _, outline in ipairs(waiting.answers(outlines, deadline)) do
    for _, position in ipairs(name_positions(outline.result or {})) do
      local at = { position = position, context = { includeDeclaration = false } }
      local params = vim.tbl_extend("error", outline.params, at)
      table.insert(searches, { client = outline.client, method = "textDocument/references", params = params })
    end
  end
  for _, search in ipairs(waiting.answers(searches, deadline)) do
    for _, use in ipairs(search.result or {}) do
      local path = vim.uri_to_fname(use.uri)
      found[path] = vim.fs.relpath(root, path) and true or nil
    end
  end
  return vim.list_slice(vim.fn.sort(vim.tbl_keys(found)), 1, MOST_USERS)
end

local function look_at(root, paths)
  local deadline = vim.uv.now() + LOOK_MS
  local function load(these)
    local bufs, fresh = files.load(root, these, deadline)
    reports.await(fresh, math.min(deadline, vim.uv.now() + 2 * SETTLE_MS))
    reports.ask(fresh, deadline)
    return bufs
  end
  load(users(root, load(paths), deadline))
  announced = {}
  for _, path in ipairs(paths) do
    announced[path] = true
  end
end

local function settle(root, paths)
  local deadline = vim.uv.now() + SETTLE_MS
  files.tell_changed(paths)
  local known = vim.tbl_filter(function(path)
    return announced[path]
  end, paths)
  reports.await(files.load(root, known, deadline), deadline)
end

---@param root string
---@param params { edited: string[], settle: boolean }
---@return nightdesk.Problem[]
function M.list(root, params)
  if params.edited[1] then
    (params.settle and settle or look_at)(root, params.edited)
  end
  local paths = {}
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    local path = roots.real(vim.api.nvim_buf_get_name(buf))
    paths[buf] = vim.bo[buf].buftype == "" and vim.fs.relpath(root, path) and path or nil
  end
  local found = {}
  local function add(buf, message, line)
    table.insert(found, paths[buf] and { path = paths[buf], message = message, line = line })
  end
  local asked = reports.ask(vim.tbl_keys(paths), vim.uv.now() + ASK_MS)
  for buf, errors in pairs(asked) do
    for _, each in ipairs(errors) do
      add(buf, each.message, each.line)
    end
  end
  for _, each in ipairs(vim.diagnostic.get(nil, { severity = vim.diagnostic.severity.ERROR })) do
    if not (asked[each.bufnr] and reports.is_asked_for(each)) then
      add(each.bufnr, each.message, each.lnum + 1)
    end
  end
  return found
end

return M
