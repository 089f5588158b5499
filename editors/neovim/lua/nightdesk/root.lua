---Which project a buffer belongs to.
local M = {}

local STORE = ".nightdesk"

local function has(folder, name)
  return vim.uv.fs_stat(vim.fs.joinpath(folder, name)) ~= nil
end

---Without links, also for a file that does not exist yet.
---@param path string
function M.real(path)
  return vim.fs.normalize(vim.fn.resolve(path), { expand_env = false })
end

---@return string? folder The nearest that holds a checkout or a store.
local function above(path)
  local home = M.real(vim.uv.os_homedir() or "/")
  for folder in vim.fs.parents(path) do
    if folder == home then
      return nil
    end
    -- A store is a git repository too, and belongs to the project around it.
    if vim.fs.basename(folder) ~= STORE and (has(folder, ".git") or has(folder, STORE)) then
      return folder
    end
  end
end

---@param buf integer
---@return string? path Nil unless the buffer is an ordinary file.
function M.file(buf)
  if not vim.api.nvim_buf_is_loaded(buf) or vim.bo[buf].buftype ~= "" then
    return nil
  end
  local name = vim.api.nvim_buf_get_name(buf)
  return name ~= "" and not name:find("^%a[%w+.-]*://") and M.real(name) or nil
end

---@param buf integer
---@return string
function M.of(buf)
  local file, cwd = M.file(buf), M.real(vim.fn.getcwd())
  return vim.b[buf].nightdesk_root or (file and above(file)) or above(vim.fs.joinpath(cwd, "file")) or cwd
end

---@param buf integer
function M.autostart(buf)
  local when, file = require("nightdesk.config").read().autostart, M.file(buf)
  local root = when ~= "never" and file and not vim.b[buf].nightdesk_root and above(file)
  if root and (when == "always" or has(root, STORE)) then
    require("nightdesk.project").autostart(root)
  end
end

return M
