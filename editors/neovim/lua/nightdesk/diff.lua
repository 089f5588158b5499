---A proposed edit, side by side in a tab page of its own. Neither side is the real file.
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

---@param project nightdesk.Project
---@param question nightdesk.Question
function M.open(project, question)
  if question.close_diff then
    question.close_diff()
  end
  local approval, origin, sides = question.approval, vim.api.nvim_get_current_win(), {}
  local name = vim.fs.basename(approval.subject)

  function question.close_diff()
    local was_inside = vim.list_contains(sides, vim.api.nvim_get_current_buf())
    question.close_diff, question.diff_tab = nil, nil
    for _, buf in ipairs(sides) do
      if vim.api.nvim_buf_is_valid(buf) then
        vim.api.nvim_buf_delete(buf, { force = true })
      end
    end
    if was_inside and vim.api.nvim_win_is_valid(origin) then
      vim.api.nvim_set_current_win(origin)
    end
  end

  for _, side in ipairs({
    { "now", approval.before or "", "tab", approval.title },
    { "proposed", approval.after, "vertical rightbelow", "ga allow · gr reject · q back" },
  }) do
    local label, content, where, bar = unpack(side)
    local buf =
      windows.scratch(project.root, label .. "/" .. name, vim.filetype.match({ filename = name }) or "")
    table.insert(sides, buf)
    windows.set_lines(buf, 0, -1, text.lines(content))
    vim.bo[buf].bufhidden = "wipe"
    vim.cmd(("%s sbuffer %d | diffthis"):format(where, buf))
    windows.set(0, { winbar = windows.bar(bar) })
    project.questions:map_keys(buf)
    windows.map(buf, { q = { "Back, without answering", question.close_diff } })
  end
  question.diff_tab = vim.api.nvim_get_current_tabpage()
  vim.cmd("silent! normal! gg]c")
end

return M
