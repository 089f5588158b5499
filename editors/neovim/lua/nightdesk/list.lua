---A list in a split, one item to a row, that keeps up with what is learned.
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

local HEIGHT = 12
local NAMESPACE = vim.api.nvim_create_namespace("nightdesk.list")

---@class nightdesk.List
---@field title string
---@field empty string
---@field load fun(show: fun(items: table[]))
---@field row fun(item: table): string[], string? The cells, of which the first names it, and a highlight group.
---@field keys [string, string, fun(item: table, refresh: fun())][] Key, label and action.

---@param project nightdesk.Project
---@param list nightdesk.List
function M.open(project, list)
  local buf, items = windows.scratch(project.root, "list", "nightdesk-list"), {}

  local function show(loaded)
    if not vim.api.nvim_buf_is_loaded(buf) then
      return
    end
    local rows, highlights, lines = {}, {}, {}
    local win = vim.fn.win_findbuf(buf)[1]
    local under_cursor = win and items[vim.fn.line(".", win)]
    items = loaded
    for index, item in ipairs(items) do
      rows[index], highlights[index] = list.row(item)
      lines[rows[index][1]] = lines[rows[index][1]] or index
    end
    vim.api.nvim_buf_clear_namespace(buf, NAMESPACE, 0, -1)
    windows.set_lines(buf, 0, -1, #items > 0 and text.columns(rows) or { list.empty })
    for index, group in pairs(highlights) do
      vim.api.nvim_buf_set_extmark(buf, NAMESPACE, index - 1, 0, { end_row = index, hl_group = group })
    end
    -- Or else a key meant for one row would accept or revert the one that has just arrived.
    local line = under_cursor and lines[list.row(under_cursor)[1]]
    if line then
      vim.api.nvim_win_set_cursor(win, { line, 0 })
    end
  end
  local function refresh()
    list.load(show)
  end

  local hints, keys = {}, { q = { "Close", windows.close_current } }
  for _, each in ipairs(list.keys) do
    local key, label, act = unpack(each)
    table.insert(hints, key .. " " .. label)
    keys[key] = {
      label,
      function()
        local item = items[vim.fn.line(".")]
        return item and act(item, refresh)
      end,
    }
  end
  windows.map(buf, keys)
  project.questions:map_keys(buf)
  vim.api.nvim_create_autocmd("User", {
    pattern = "NightdeskLearned",
    callback = function(event)
      if not vim.api.nvim_buf_is_loaded(buf) then
        return true
      elseif event.data.root == project.root then
        refresh()
      end
    end,
  })
  vim.bo[buf].bufhidden = "wipe"
  windows.set(vim.api.nvim_open_win(buf, true, { split = "below", win = -1, height = HEIGHT }), {
    wrap = false,
    cursorline = true,
    number = false,
    relativenumber = false,
    winfixheight = true,
    statusline = windows.bar(list.title),
    winbar = windows.bar(table.concat(hints, " · ") .. " · q close"),
  })
  refresh()
end

---For the result of a list's action.
---@param refresh fun()
function M.told(refresh)
  return function(outcome)
    text.notice(outcome.message)
    refresh()
  end
end

return M
