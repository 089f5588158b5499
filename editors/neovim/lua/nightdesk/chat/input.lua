---The buffer in which a message is written, and the keys that it shares with the conversation.
local roots = require("nightdesk.root")
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

---@param buf integer
function M.read(buf)
  return vim.trim(table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), "\n"))
end

local function send(chat, buf)
  local prompt, win = M.read(buf), windows.for_files()
  if prompt ~= "" then
    local file = win and roots.file(vim.api.nvim_win_get_buf(win))
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, {})
    chat:send(prompt, file and vim.fs.relpath(chat.project.root, file) and { file = file } or nil)
  end
end

---@return string? word The `@file` or `/skill` that ends at the cursor.
local function mention()
  local before = vim.api.nvim_get_current_line():sub(1, vim.fn.col(".") - 1)
  return (" " .. before):match("%s([@/]%S*)$")
end

local function complete(chat, buf)
  local word = mention()
  if not word or vim.fn.complete_info({ "selected" }).selected ~= -1 or word == vim.v.completed_item.word then
    return
  end
  chat.project.server:call("complete", { word = word }, function(found)
    if found and vim.api.nvim_get_current_buf() == buf and vim.fn.mode() == "i" and mention() == word then
      local items = vim.tbl_map(function(each)
        return { word = each.text, menu = text.one_line(each.detail, 50), equal = 1 }
      end, found)
      vim.fn.complete(vim.fn.col(".") - #word, items)
    end
  end)
end

local function open_path(project)
  local name = vim.fn.expand("<cfile>"):gsub("^@", ""):gsub("[.,]+$", "")
  local line = vim.fn.expand("<cWORD>"):match(vim.pesc(name) .. ":(%d+)")
  for _, each in ipairs({ name, (name:gsub("^[ab]/", "")) }) do
    local path = vim.fn.isabsolutepath(each) == 1 and each or vim.fs.joinpath(project.root, each)
    if each ~= "" and vim.uv.fs_stat(path) then
      return windows.open_file(project, path, tonumber(line))
    end
  end
  text.warn(("There is no file %s in %s."):format(name, project.root))
end

---@param chat nightdesk.Chat
---@param buf integer
function M.map_shared_keys(chat, buf)
  chat.project.questions:map_keys(buf)
  windows.map(buf, {
    ["<C-c>"] = { "Stop", "<Cmd>Nightdesk cancel<CR>" },
    go = { "Take the step that is on offer", "<Cmd>Nightdesk go<CR>" },
    gd = { "Show the edit that waits, or the last turn's, side by side", "<Cmd>Nightdesk diff<CR>" },
    q = { "Hide the chat", "<Cmd>Nightdesk toggle<CR>" },
    gf = {
      "Open the file beside the chat",
      function()
        open_path(chat.project)
      end,
    },
  })
end

---@param chat nightdesk.Chat
---@return integer buf
function M.create(chat)
  local buf = windows.scratch(chat.project.root, "input", "markdown")
  vim.bo[buf].modifiable, vim.bo[buf].undolevels = true, vim.go.undolevels
  vim.bo[buf].completeopt = "menuone,noselect"
  M.map_shared_keys(chat, buf)
  for key, modes in pairs({ ["<CR>"] = "n", ["<C-s>"] = { "n", "i" } }) do
    vim.keymap.set(modes, key, function()
      send(chat, buf)
    end, { buffer = buf, desc = "Send" })
  end
  local completed
  vim.api.nvim_create_autocmd({ "TextChangedI", "TextChangedP" }, {
    buffer = buf,
    callback = function()
      -- Showing the menu counts as a change too.
      if mention() ~= completed then
        completed = mention()
        complete(chat, buf)
      end
    end,
  })
  return buf
end

return M
