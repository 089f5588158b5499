---The chat's blocks in a buffer. Only lines that changed are written, a frame at a time.
local blocks = require("nightdesk.chat.blocks")
local windows = require("nightdesk.windows")

local FRAME_MS = 40
-- Tree-sitter reads all of a Markdown buffer again at each change, and Vim's syntax only what is in view.
local MOST_PARSED_LINES = 1500
local NAMESPACE = vim.api.nvim_create_namespace("nightdesk.chat")

---@class nightdesk.Entry
---@field block nightdesk.Block
---@field lines string[] As they stand in the buffer.
---@field stale boolean
---@field fold? integer The line of the block, from 1, at which its fold starts.
---@field mark? integer

---@class nightdesk.Page
---@field buf? integer It ends with an empty line, so that a cursor left there stays at the end.
---@field private entries nightdesk.Entry[]
---@field private indexes table<nightdesk.Block, integer>
---@field private first_stale? integer
---@field private is_parsed? boolean
local Page = {}
Page.__index = Page

function Page.new()
  return setmetatable({ entries = {}, indexes = {} }, Page)
end

---@param block nightdesk.Block
function Page:add(block)
  if self:last() and self:last().kind == "reasoning" then
    self:touch(self:last())
  end
  table.insert(self.entries, { block = block, lines = {} })
  self.indexes[block] = #self.entries
  self:touch(block)
end

---@return nightdesk.Block
function Page:last()
  return vim.tbl_get(self.entries, #self.entries, "block")
end

---@param block nightdesk.Block
function Page:touch(block)
  local index = self.indexes[block]
  if not index then
    return
  elseif not self.first_stale then
    vim.defer_fn(function()
      self:flush()
    end, FRAME_MS)
  end
  self.entries[index].stale, self.first_stale = true, math.min(index, self.first_stale or index)
end

function Page:clear()
  self.entries, self.indexes, self.first_stale = {}, {}, nil
  if self:loaded() then
    vim.api.nvim_buf_clear_namespace(self.buf, NAMESPACE, 0, -1)
    windows.set_lines(self.buf, 0, -1, {})
  end
end

function Page:loaded()
  return self.buf ~= nil and vim.api.nvim_buf_is_loaded(self.buf)
end

---@param buf integer An empty buffer.
function Page:move_to(buf)
  self.buf, self.first_stale, self.is_parsed = buf, 1, nil
  vim.api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
  for _, entry in ipairs(self.entries) do
    entry.lines, entry.stale, entry.fold, entry.mark = {}, true, nil, nil
  end
  self:flush()
end

local function fold(win, entry, row)
  vim.api.nvim_win_call(win, function()
    if vim.wo.foldmethod == "manual" and vim.fn.foldlevel(row + entry.fold) == 0 then
      vim.cmd(("%d,%dfold"):format(row + entry.fold, row + #entry.lines))
    end
  end)
end

---Folds are made by hand, since Neovim computes none while the user is in Insert mode.
---@param win integer
function Page:make_folds(win)
  local row = 0
  for _, entry in ipairs(self.entries) do
    if entry.fold then
      fold(win, entry, row)
    end
    row = row + #entry.lines
  end
end

function Page:flush()
  if not self.first_stale or not self:loaded() then
    return
  end
  local first, row = self.first_stale, vim.api.nvim_buf_line_count(self.buf) - 1
  local following = vim.tbl_filter(function(win)
    return win ~= vim.api.nvim_get_current_win() and vim.fn.line("w$", win) > row
  end, vim.fn.win_findbuf(self.buf))
  self.first_stale = nil
  for index = first, #self.entries do
    row = row - #self.entries[index].lines
  end
  for index = first, #self.entries do
    if self.entries[index].stale then
      self:write(index, row)
    end
    row = row + #self.entries[index].lines
  end
  vim.tbl_map(Page.scroll, following)
  local is_short = row <= MOST_PARSED_LINES
  if is_short ~= self.is_parsed then
    self.is_parsed = is_short
    pcall(is_short and vim.treesitter.start or vim.treesitter.stop, self.buf) -- A build may have no parsers.
  end
end

---@param block nightdesk.Block
---@return integer first
---@return integer last
function Page:lines_of(block)
  self:flush()
  local index, row = self.indexes[block], 0
  for before = 1, index - 1 do
    row = row + #self.entries[before].lines
  end
  local lines = self.entries[index].lines
  return row + (lines[1] == "" and 2 or 1), row + #lines
end

---@param win integer
---@param line? integer To be the lowest in view; by default the last.
function Page.scroll(win, line)
  vim.api.nvim_win_call(win, function()
    vim.fn.cursor(line or vim.fn.line("$"), 1)
    vim.cmd("normal! zb")
  end)
end

---@private
function Page:write(index, row)
  local entry, previous = self.entries[index], self.entries[index - 1]
  local view = blocks.render(entry.block, index == #self.entries)
  local lines, head, same = view.lines, 1, 0
  if lines[1] and previous and (blocks.is_prose(entry.block) or blocks.is_prose(previous.block)) then
    table.insert(lines, 1, "")
    head = 2
  end
  -- The old last line is always replaced: lines merely inserted after it would join a fold that follows.
  while same + 1 < #entry.lines and lines[same + 1] == entry.lines[same + 1] do
    same = same + 1
  end
  windows.set_lines(self.buf, row + same, row + #entry.lines, vim.list_slice(lines, same + 1))
  entry.lines, entry.stale, entry.fold = lines, false, view.folded and head or nil
  if view.highlight then
    local last = view.all_highlighted and #lines or head
    local mark =
      { id = entry.mark, end_row = row + last - 1, end_col = #lines[last], hl_group = view.highlight }
    entry.mark = vim.api.nvim_buf_set_extmark(self.buf, NAMESPACE, row + head - 1, 0, mark)
  elseif entry.mark then
    vim.api.nvim_buf_del_extmark(self.buf, NAMESPACE, entry.mark)
  end
  for _, win in ipairs(entry.fold and vim.fn.win_findbuf(self.buf) or {}) do
    fold(win, entry, row)
  end
end

return Page
