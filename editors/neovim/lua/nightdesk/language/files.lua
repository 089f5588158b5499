---Has the user's language servers look at closed files, by loading them into hidden buffers for one turn.
local buffers = require("nightdesk.buffers")
local waiting = require("nightdesk.language.waiting")

local M = {}

local MOST_BYTES = 1e6

---@type table<integer, string> The root of the project that each was loaded for.
local borrowed = {}

---@param filter? vim.lsp.get_clients.Filter
---@return vim.lsp.Client[] clients All but Nightdesk's own.
function M.clients(filter)
  return vim.tbl_filter(function(client)
    return client.name ~= "nightdesk"
  end, vim.lsp.get_clients(filter))
end

local function attaching(buf)
  return M.clients({ bufnr = buf, _uninitialized = true })
end

---A buffer that the user has opened or changed meanwhile stays.
local function give_back(buf)
  local info = vim.fn.getbufinfo(buf)[1]
  if borrowed[buf] and info and info.loaded == 1 and info.listed + info.changed + #info.windows == 0 then
    vim.api.nvim_buf_delete(buf, { unload = true })
  end
  borrowed[buf] = nil
end

---@param root string
---@param paths string[]
---@param deadline integer
---@return integer[] served The buffers that some language server handles, once it has started.
---@return integer[] fresh Those of them that were closed.
function M.load(root, paths, deadline)
  local bufs, fresh = {}, {}
  for _, path in ipairs(paths) do
    local buf, stat = buffers.by_uri(vim.uri_from_fname(path)), vim.uv.fs_stat(path)
    if not buf and stat and stat.type == "file" and stat.size <= MOST_BYTES then
      buf = vim.fn.bufadd(path)
      if not vim.api.nvim_buf_is_loaded(buf) then
        borrowed[buf], fresh[#fresh + 1] = root, buf
        vim.cmd(("silent! call bufload(%d)"):format(buf)) -- Another Neovim may have a swap file for it.
      end
    end
    table.insert(bufs, buf)
  end
  if fresh[1] then
    waiting.pause(0) -- A configuration whose `root_dir` is a function starts its server a moment later.
  end
  local function is_served(buf)
    if not attaching(buf)[1] then
      give_back(buf)
      return false
    end
    return waiting.till(function()
      return #M.clients({ bufnr = buf }) == #attaching(buf)
    end, deadline)
  end
  return vim.tbl_filter(is_served, bufs), vim.tbl_filter(is_served, fresh)
end

---Unload what was borrowed. Nobody would reload it, so its servers would keep an old text.
---@param root string
function M.release(root)
  for buf, owner in pairs(borrowed) do
    if owner == root then
      give_back(buf)
    end
  end
end

---On Linux, Neovim watches no files for its servers. A buffer would keep a deleted file alive for them.
---@param paths string[]
function M.tell_changed(paths)
  local kinds, changes = vim.lsp.protocol.FileChangeType, {}
  for index, path in ipairs(paths) do
    local uri, exists = vim.uri_from_fname(path), vim.uv.fs_stat(path)
    local buf = not exists and buffers.by_uri(uri)
    changes[index] = { uri = uri, type = exists and kinds.Changed or kinds.Deleted }
    if buf then
      give_back(buf)
    end
  end
  for _, client in ipairs(M.clients()) do
    client:notify("workspace/didChangeWatchedFiles", { changes = changes })
  end
end

return M
