---The files of an edit that waits for an answer: showing them side by side, and accepting only some.
local diffs = require("nightdesk.diff")
local text = require("nightdesk.text")

local M = {}

local function label(question, file)
  return text.one_line(file.name) .. (question.left_out[file.path] and " (left out)" or "")
end

---@param project nightdesk.Project
---@param question nightdesk.Question
function M.show(project, question)
  local approval = question.approval
  if approval.kind ~= "edit" then
    return text.warn("This question is not about an edit.")
  end
  local many, only =
    approval.files[1], { name = approval.subject, before = approval.before, after = approval.after }
  diffs.close(question.diff)
  question.diff = {
    files = many and approval.files or { only },
    sides = { "now", "proposed" },
    hint = many and "ga allow · gx leave out · gr reject" or "ga allow · gr reject",
    title = function(file)
      return many and label(question, file) or approval.title
    end,
    map = function(buf, file)
      project.questions:map_keys(buf, file.path)
    end,
  }
  diffs.open(project.root, question.diff, 1)
end

---Leave a file out of the yes, or take it back in.
---@param project nightdesk.Project
---@param question nightdesk.Question
---@param shown? string The path of the file in the diff view. Elsewhere the user picks one.
function M.leave_out(project, question, shown)
  local function toggle(file)
    if file then
      question.left_out[file.path] = not question.left_out[file.path] or nil
      project.chat.page:touch(question)
    end
  end
  if not question.approval.files[1] then
    text.warn("This question is not about several files.")
  elseif shown then
    toggle({ path = shown })
    diffs.open(project.root, question.diff, question.diff.index, vim.fn.line("."))
  else
    vim.ui.select(question.approval.files, {
      prompt = "Leave out, or take back in",
      kind = "nightdesk.file",
      format_item = function(file)
        return label(question, file)
      end,
    }, toggle)
  end
end

---@param question nightdesk.Question
---@param settle fun(verdict: nightdesk.Verdict, outcome: string)
function M.allow_rest(question, settle)
  local paths = {}
  for _, file in ipairs(question.approval.files) do
    table.insert(paths, not question.left_out[file.path] and file.path or nil)
  end
  vim.ui.input({ prompt = "Why not the others, if you like: " }, function(reason)
    if reason then
      local verdict = { decision = paths[1] and "once" or "reject", files = paths, reason = reason }
      settle(verdict, ("allowed %d of %d files"):format(#paths, #question.approval.files))
    end
  end)
end

return M
