---The chat's two windows: the conversation, and the input under it.
local config = require("nightdesk.config")
local input = require("nightdesk.chat.input")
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
local Panel = {}
Panel.__index = Panel

---@param chat nightdesk.Chat
function Panel.new(chat)
  return setmetatable({ chat = chat }, Panel)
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
    project.server:call("status", {}, function(status, problem)
      project.status = status
      problem = problem or status.problem
      if problem ~= "" and not page:last() then
        self.chat:add({ kind = "note", text = problem, highlight = "NightdeskFailed" })
      end
      project:changed()
    end)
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

---Put a message that got nowhere back, unless the user has begun another.
---@param message { prompt: string, context?: nightdesk.Context, images: table[] }
function Panel:offer_again(message)
  if vim.api.nvim_buf_is_loaded(self.input) and input.read(self.input) == "" then
    vim.api.nvim_buf_set_lines(self.input, 0, -1, true, text.lines(message.prompt))
    local context = vim.tbl_get(message, "context", "selection") and message.context
    self.chat.attached = { context = context, images = message.images }
  end
end

---@param message { context?: nightdesk.Context, images: table[] }
---@return string label What goes with a message, besides the name of the current file.
function Panel.describe(message)
  local parts, context = {}, message.context or {}
  if context.selection then
    local name = context.file and vim.fs.basename(context.file) or "lines"
    local first, last = context.selection.startLine, context.selection.endLine
    table.insert(parts, (first == last and "%s:%d" or "%s:%d-%d"):format(name, first, last))
  end
  for noun, items in vim.spairs({ diagnostic = context.diagnostics, image = message.images }) do
    table.insert(parts, #items > 0 and text.counted(#items, noun) or nil)
  end
  return #parts > 0 and "with " .. table.concat(parts, ", ") or ""
end

function Panel:update_bars()
  local chat = self.chat
  local spent, status, state = chat.spent, chat.project.status, chat.project:state()
  local attached = Panel.describe(chat.attached)
  local function show(buf, option, ...)
    local parts = vim.iter({ ... }):filter(function(part)
      return part and part ~= ""
    end)
    local label = windows.bar(parts:join(" · "))
    for _, win in ipairs(buf and vim.fn.win_findbuf(buf) or {}) do
      windows.set(win, { [option] = label })
    end
  end
  show(
    chat.page.buf,
    "winbar",
    "Nightdesk",
    vim.fs.basename(chat.project.root),
    status and status.model,
    status and "mode " .. status.approval
  )
  show(
    chat.page.buf,
    "statusline",
    state,
    spent.tokens > 0 and text.spent(spent.tokens, spent.cost),
    spent.window and ("%d%% of context"):format(100 * spent.fill / spent.window)
  )
  local hint = state == "waiting" and "<Esc>, then ga allow · gr reject"
    or chat:busy() and "<C-s> steer · <Esc><C-c> stop"
    or "<C-s> send · @file · /skill"
  show(self.input, "winbar", attached, hint)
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
  end
  if not (self.input and vim.api.nvim_buf_is_loaded(self.input)) then
    self.input = input.create(chat)
  end
end

return Panel
