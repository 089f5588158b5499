---The chat's two windows: the conversation, and the input under it.
local Page = require("nightdesk.chat.page")
local bars = require("nightdesk.chat.bars")
local config = require("nightdesk.config")
local input = require("nightdesk.chat.input")
local settings = require("nightdesk.settings")
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local INPUT_HEIGHT = 5
local PLAIN = {
  wrap = true,
  linebreak = true,
  number = false,
  relativenumber = false,
  list = false,
  spell = false,
  signcolumn = "no",
  colorcolumn = "",
  foldcolumn = "0",
  conceallevel = 0, -- What the user approves is shown in full.
  winfixwidth = true,
  statusline = " ",
}
local FOLDING = {
  foldenable = true,
  foldmethod = "manual",
  foldtext = "",
  fillchars = "fold: ,eob: ",
  winhighlight = "Folded:NightdeskMuted",
  smoothscroll = true,
  scrolloff = 0,
}

---@class nightdesk.Panel
---@field private chat nightdesk.Chat
---@field private input? integer
---@field private drafts table<string, string> What was left in the input, by session.
local Panel = {}
Panel.__index = Panel

---@param chat nightdesk.Chat
function Panel.new(chat)
  return setmetatable({ chat = chat, drafts = {} }, Panel)
end

---@return integer? win In the current tab page.
local function window_of(buf)
  local win = buf and vim.fn.bufwinid(buf) or -1
  return win ~= -1 and win or nil
end

function Panel:visible()
  return window_of(self.chat.page.buf) ~= nil
end

---@param block nightdesk.Block
---@return boolean in_view Whether any of it is on the screen.
function Panel:shows(block)
  local win = window_of(self.chat.page.buf)
  if not win then
    return false
  end
  local first, last = self.chat.page:lines_of(block)
  return first <= vim.fn.line("w$", win) and last >= vim.fn.line("w0", win)
end

---@param block nightdesk.Block
function Panel:reveal(block)
  self:open()
  local _, last = self.chat.page:lines_of(block)
  self.chat.page.scroll(assert(window_of(self.chat.page.buf)), last + 1)
end

---Show the chat. The focus stays where it is.
function Panel:open()
  local page, project = self.chat.page, self.chat.project
  self:make_buffers()
  if not self:visible() then
    self:close()
    local options = config.read()
    local width = math.ceil(options.width * (options.width < 1 and vim.o.columns or 1))
    local win = vim.api.nvim_open_win(page.buf, false, { split = options.position, win = -1, width = width })
    windows.set(win, vim.tbl_extend("error", PLAIN, FOLDING))
    page:make_folds(win)
    settings.refresh(project)
  end
  if not window_of(self.input) then
    local below = { split = "below", win = window_of(page.buf), height = INPUT_HEIGHT }
    windows.set(
      vim.api.nvim_open_win(self.input, false, below),
      vim.tbl_extend("error", PLAIN, { winfixheight = true })
    )
    self:close_together()
    self:scroll_to_end()
  end
  self:update_bars()
end

---Always in Insert mode, where no key answers a question.
function Panel:focus()
  self:open()
  vim.api.nvim_set_current_win(assert(window_of(self.input)))
  vim.cmd("startinsert!")
end

function Panel:close()
  for _, buf in pairs({ self.input, self.chat.page.buf }) do
    if window_of(buf) then
      vim.api.nvim_win_call(assert(window_of(buf)), windows.close_current)
    end
  end
end

function Panel:scroll_to_end()
  self.chat.page:flush()
  if self:visible() then
    self.chat.page.scroll(assert(window_of(self.chat.page.buf)))
  end
end

---A draft stays with its conversation.
---@param from? string
---@param to? string
---@param first? string To go before the draft that was left there.
function Panel:swap_draft(from, to, first)
  self:make_buffers()
  self.drafts[from or ""] = input.read(self.input)
  local draft = vim.trim((first or "") .. "\n" .. (self.drafts[to or ""] or ""))
  self.drafts[to or ""] = nil
  vim.api.nvim_buf_set_lines(self.input, 0, -1, true, text.lines(draft))
end

---Put a message that got nowhere back, unless the user has begun another.
---@param message { prompt: string, context?: nightdesk.Context, images: table[] }
function Panel:offer_again(message)
  if vim.api.nvim_buf_is_loaded(self.input) and input.read(self.input) == "" then
    vim.api.nvim_buf_set_lines(self.input, 0, -1, true, text.lines(message.prompt))
    local context = vim.tbl_get(message, "context", "selection") and message.context
    self.chat.attached = { context = context, images = message.images }
  end
end

function Panel:update_bars()
  bars.update(self.chat, self.input)
end

---@private
function Panel:close_together()
  local pair = { [window_of(self.input)] = self.input, [window_of(self.chat.page.buf)] = self.chat.page.buf }
  vim.api.nvim_create_autocmd("WinClosed", {
    pattern = vim.tbl_map(tostring, vim.tbl_keys(pair)),
    once = true,
    callback = vim.schedule_wrap(function()
      for win, buf in pairs(pair) do
        if vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_buf(win) == buf then
          pcall(vim.api.nvim_win_close, win, false) -- The last window stays, for the user to quit.
        end
      end
    end),
  })
end

---Neovim scrolls a window with folds past its text when it shrinks, as under the quickfix list.
local function keep_end_in_view(buf)
  vim.api.nvim_create_autocmd("WinResized", {
    callback = function()
      local win = window_of(buf)
      if win and vim.fn.line(".", win) == vim.fn.line("$", win) then
        Page.scroll(win)
      end
      return not vim.api.nvim_buf_is_loaded(buf)
    end,
  })
end

---@private
function Panel:make_buffers()
  local chat = self.chat
  if not chat.page:loaded() then
    local buf = windows.scratch(chat.project.root, "chat", "markdown")
    input.map_shared_keys(chat, buf)
    windows.map(buf, { i = { "Write a message", "<Cmd>Nightdesk chat<CR>" } })
    local function fill()
      chat.page:move_to(buf)
    end
    vim.api.nvim_create_autocmd("BufReadCmd", { buffer = buf, callback = fill }) -- `:edit` empties it.
    fill()
    keep_end_in_view(buf)
  end
  if not (self.input and vim.api.nvim_buf_is_loaded(self.input)) then
    self.input = input.create(chat)
  end
end

return Panel
