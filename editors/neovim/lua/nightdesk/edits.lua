---The agent's edits to open buffers: compare, edit as one undo step, save.
local buffers = require("nightdesk.buffers")
local text = require("nightdesk.text")

local M = {}

local ENDINGS = { unix = "\n", dos = "\r\n", mac = "\r" }
local SEPARATORS = { unix = "\n", dos = "\r?\n", mac = "[\r\n]" }

---As Neovim sends it to servers.
local function text_of(buf)
  local ending = ENDINGS[vim.bo[buf].fileformat]
  return table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), ending)
    .. (vim.bo[buf].eol and ending or "")
end

---The bytes before a line. LSP also ends a line at a lone CR, where a buffer does not.
local function offset(content, line)
  local at = 0
  for _ = 1, line do
    at = content:find("[\r\n]", at + 1) or #content
    at = content:sub(at, at + 1) == "\r\n" and at + 1 or at
  end
  return at
end

---Hunk by hunk, so that marks, folds and cursors between the changes stay where they are.
local function replace(buf, content)
  local old, new =
    vim.api.nvim_buf_get_lines(buf, 0, -1, true), vim.split(content, SEPARATORS[vim.bo[buf].fileformat])
  vim.bo[buf].eol = #new > 1 and new[#new] == ""
  if vim.bo[buf].eol then
    table.remove(new)
  end
  local diff = vim.text.diff or vim.diff ---@diagnostic disable-line: deprecated
  local hunks =
    diff(table.concat(old, "\n") .. "\n", table.concat(new, "\n") .. "\n", { result_type = "indices" }) --[[@as integer[][] ]]
  if #hunks == 0 then -- Only the final newline changed.
    hunks = { { #old, 1, #new, 1 } }
  end
  for index = #hunks, 1, -1 do
    local from, removed, to, added = unpack(hunks[index])
    from = removed == 0 and from or from - 1
    vim.api.nvim_buf_set_lines(buf, from, from + removed, true, vim.list_slice(new, to, to + added - 1))
  end
end

local function close_undo_step(buf)
  vim.api.nvim_buf_call(buf, function()
    vim.cmd("let &l:undolevels = &l:undolevels")
  end)
end

---Without format-on-save or an added final newline, so that the disk holds what was approved.
local function write(buf, force)
  local fixeol = vim.bo[buf].fixeol
  vim.bo[buf].fixeol = false
  local written, problem = pcall(vim.api.nvim_buf_call, buf, function()
    vim.cmd(("silent noautocmd lockmarks write%s ++p"):format(force and "!" or ""))
  end)
  vim.bo[buf].fixeol = fixeol
  if not written then
    text.notice("Not saved: " .. (tostring(problem):match("E%d+:[^\n]*") or problem), vim.log.levels.WARN)
    return false
  end
  buffers.mark_in_step(buf)
  for _, client in ipairs(vim.lsp.get_clients({ bufnr = buf, method = "textDocument/didSave" })) do
    client:notify(
      "textDocument/didSave",
      { textDocument = { uri = vim.uri_from_bufnr(buf) }, text = text_of(buf) }
    )
  end
  return true
end

---@param client vim.lsp.Client
---@param params { uri: string, before: string, startLine: integer, endLine: integer, newText: string, save: boolean }
---@return boolean applied
function M.apply(client, params)
  local buf = buffers.by_uri(params.uri)
  if not buf then
    return false
  end
  if vim.bo[buf].readonly or not vim.bo[buf].modifiable then
    text.notice(vim.fn.bufname(buf) .. " is read-only here, so it was not edited.", vim.log.levels.WARN)
    return false
  end
  local before = text_of(buf)
  if before ~= params.before then
    -- Neovim does not report a new 'fileformat' or 'endofline', so the server might never catch up.
    client:notify("textDocument/didChange", {
      textDocument = { uri = params.uri, version = vim.b[buf].changedtick },
      contentChanges = { { text = before } },
    })
    return false
  end
  local head, tail =
    before:sub(1, offset(before, params.startLine)), before:sub(offset(before, params.endLine) + 1)
  close_undo_step(buf)
  replace(buf, head .. params.newText .. tail)
  close_undo_step(buf)
  if params.save then
    -- The server found the same text on disk, so a newer time stamp is nothing to ask about.
    write(buf, true)
  end
  return true
end

---Neovim forgets that a file changed only by reading it, so it is read, and the buffer's text put back.
local function reload_under(buf)
  local content, views = text_of(buf), {}
  local autoread = vim.api.nvim_get_option_value("autoread", { buf = buf })
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  vim.bo[buf].modified, vim.bo[buf].autoread = false, true
  pcall(vim.cmd.checktime, { buf, mods = { silent = true } })
  if autoread == nil then
    vim.api.nvim_buf_call(buf, function()
      vim.cmd("set autoread<")
    end)
  else
    vim.bo[buf].autoread = autoread
  end
  replace(buf, content)
  for win, view in pairs(views) do
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview(view)
    end)
  end
end

---An undo changes both the disk and the buffer of a file with unsaved work, and `:write` would then warn.
---@param client vim.lsp.Client?
---@param done function To be called when the undo has ended.
---@return function done
function M.without_write_warnings(client, done)
  local unsaved = vim.tbl_filter(function(buf)
    return vim.bo[buf].modified and not buffers.changed_on_disk(buf)
  end, vim.tbl_keys(client and client.attached_buffers or {}))
  return function(result, ...)
    for _, buf in ipairs(result and unsaved or {}) do
      local is_there = vim.api.nvim_buf_is_loaded(buf) and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf))
      if is_there and vim.bo[buf].modified and vim.bo[buf].modifiable and buffers.changed_on_disk(buf) then
        reload_under(buf)
      end
    end
    done(result, ...)
  end
end

---@param uris string[]
---@return boolean saved
function M.save(uris)
  local saved = true
  for _, uri in ipairs(uris) do
    local buf = buffers.by_uri(uri)
    saved = buf ~= nil and not buffers.changed_on_disk(buf) and write(buf, false) and saved
  end
  return saved
end

return M
