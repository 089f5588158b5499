---Buffers and windows that the views share.
local buffers = require("nightdesk.buffers")
local text = require("nightdesk.text")

local M = {}

for name, link in pairs({
  NightdeskMuted = "Comment",
  NightdeskQuestion = "DiagnosticWarn",
  NightdeskFailed = "DiagnosticError",
  NightdeskLearned = "DiagnosticOk",
}) do
  vim.api.nvim_set_hl(0, name, { link = link, default = true })
end

---An empty, read-only buffer of the project. An older one of that name is wiped.
---@param root string
---@param name string
---@param filetype string
---@return integer
function M.scratch(root, name, filetype)
  local full = ("nightdesk://%s/%s"):format(root, name)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(buf) == full then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_name(buf, full)
  vim.b[buf].nightdesk_root = root
  vim.bo[buf].filetype, vim.bo[buf].undolevels, vim.bo[buf].modifiable = filetype, -1, false
  return buf
end

---@param buf integer
---@param first integer
---@param last integer
---@param lines string[]
function M.set_lines(buf, first, last, lines)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, last, true, lines)
  vim.bo[buf].modifiable = false
end

---Only for the buffer that the window shows, so that a file opened there later does not inherit them.
---@param win integer
---@param options table<string, any>
function M.set(win, options)
  for name, value in pairs(options) do
    vim.api.nvim_set_option_value(name, value, { win = win, scope = "local" })
  end
end

---@param label string
---@return string winbar
function M.bar(label)
  return " " .. text.one_line(label):gsub("%%", "%%%%") .. "%<"
end

---@param buf integer
---@param keys table<string, [string, string|function]> Description and action, in Normal mode.
function M.map(buf, keys)
  for key, action in pairs(keys) do
    vim.keymap.set("n", key, action[2], { buffer = buf, nowait = true, desc = action[1] })
  end
end

function M.close_current()
  vim.cmd(vim.fn.winnr("$") + vim.fn.tabpagenr("$") > 2 and "close" or "enew")
end

---The window that the user last edited in, as far as Neovim knows.
---@return integer?
function M.for_files()
  local wins = { vim.api.nvim_get_current_win(), vim.fn.win_getid(vim.fn.winnr("#")) }
  return vim.iter(vim.list_extend(wins, vim.api.nvim_tabpage_list_wins(0))):find(function(win)
    return win ~= 0 and vim.bo[vim.api.nvim_win_get_buf(win)].buftype == "" and vim.fn.win_gettype(win) == ""
  end)
end

---@param project nightdesk.Project
---@param path string
---@param line? integer
function M.open_file(project, path, line)
  local win = M.for_files()
  if win then
    vim.api.nvim_set_current_win(win)
  else
    vim.cmd("topleft vnew")
  end
  vim.cmd("hide edit " .. vim.fn.fnameescape(path))
  vim.fn.cursor(line or 0, 1)
  -- Transcripts and the user's own skills lie outside the project, yet belong to it.
  vim.b.nightdesk_root = project.root
  if project.server.client then
    buffers.attach(project.server.client, vim.api.nvim_get_current_buf())
  end
end

return M
