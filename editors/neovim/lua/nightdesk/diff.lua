---Changes side by side in a tab page of their own, one file at a time. Neither side is the real file.
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

---@class nightdesk.Diff
---@field files { name: string, before?: string, after?: string }[]
---@field sides [string, string] What the two buffers are called.
---@field title fun(file: table): string
---@field hint string
---@field map fun(buf: integer, file: table, line: fun(): integer) Adds keys. `line` is the cursor's, on the right.
---@field index? integer Of the file that is shown.
---@field tab? integer
---@field close? fun()

---@param diff? nightdesk.Diff
function M.close(diff)
  if diff and diff.close then
    diff.close()
  end
end

---@param root string
---@param diff nightdesk.Diff
---@param index integer
---@param line? integer By default that of the first change.
function M.open(root, diff, index, line)
  M.close(diff)
  local file, origin, bufs = diff.files[index], vim.api.nvim_get_current_win(), {}
  local name, many = vim.fs.basename(file.name), #diff.files > 1

  function diff.close()
    local was_inside = vim.list_contains(bufs, vim.api.nvim_get_current_buf())
    diff.close, diff.tab = nil, nil
    for _, buf in ipairs(bufs) do
      if vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
    end
    if was_inside and vim.api.nvim_win_is_valid(origin) then
      vim.api.nvim_set_current_win(origin)
    end
  end
  local function step(by)
    return function()
      M.open(root, diff, (index + by - 1) % #diff.files + 1)
    end
  end

  local place = many and ("]f file %d of %d · "):format(index, #diff.files) or ""
  for side, each in ipairs({
    { file.before or "", "tab", place .. diff.title(file) },
    { file.after or "", "vertical rightbelow", diff.hint .. " · q back" },
  }) do
    local content, where, bar = unpack(each)
    local buf =
      windows.scratch(root, diff.sides[side] .. "/" .. name, vim.filetype.match({ filename = name }) or "")
    bufs[side] = buf
    windows.set_lines(buf, 0, -1, text.lines(content))
    vim.bo[buf].bufhidden = "wipe"
    vim.cmd(("%s sbuffer %d | diffthis"):format(where, buf))
    windows.set(0, { winbar = windows.bar(bar) })
    windows.map(buf, {
      q = { "Back", diff.close },
      ["]f"] = { "Next file", step(1) },
      ["[f"] = { "Previous file", step(-1) },
    })
    diff.map(buf, file, function()
      return vim.fn.line(".", vim.fn.bufwinid(bufs[2]))
    end)
  end
  diff.index, diff.tab = index, vim.api.nvim_get_current_tabpage()
  vim.cmd(line and ("normal! %dG"):format(line) or "silent! normal! G999[c")
end

return M
