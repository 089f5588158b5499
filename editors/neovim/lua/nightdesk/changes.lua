---What a turn or a conversation changed: in the quickfix list and side by side, to keep or to revert.
local diffs = require("nightdesk.diff")
local roots = require("nightdesk.root")
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

---@class nightdesk.Review What the user last asked to see.
---@field whole? boolean The conversation's changes, and not only the last turn's.
---@field list? integer The id of its quickfix list.
---@field diff? nightdesk.Diff

local function scope(project)
  return { sessionId = project.chat.session, wholeSession = project.review.whole }
end

local function quickfix_items(files)
  local items = {}
  for _, file in ipairs(files) do
    local lines = text.lines(file.after or "")
    for _, hunk in ipairs(file.hunks[1] and file.hunks or { file }) do
      local what = file.status == "modified" and lines[hunk.startLine] or file.status
      table.insert(items, {
        filename = file.absolutePath,
        lnum = math.max(1, hunk.startLine or 1),
        text = ("+%d -%d  %s"):format(hunk.added, hunk.removed, text.one_line(what, 80)),
      })
    end
  end
  return items
end

local function keep_list_in_step(project, files)
  if project.review.list then
    vim.fn.setqflist({}, "r", { id = project.review.list, items = quickfix_items(files) })
  end
  return files
end

local function fetch(project, done)
  project:call("changes", scope(project), function(files)
    done(keep_list_in_step(project, files))
  end)
end

---@return string? path Of the quickfix entry under the cursor, or else of the buffer.
---@return integer line
local function place()
  local entry = vim.fn.win_gettype() == "quickfix" and vim.fn.getqflist()[vim.fn.line(".")]
  if entry then
    return roots.real(vim.api.nvim_buf_get_name(entry.bufnr)), entry.lnum
  end
  return roots.file(vim.api.nvim_get_current_buf()), vim.fn.line(".")
end

local function index_of(files, path)
  return (vim.iter(ipairs(files)):find(function(_, file)
    return file.absolutePath == path
  end))
end

---@param line? integer Of the hunk; nil for the whole file.
local function revert(project, files, file, line, done)
  local hunk = line
    and vim.iter(file.hunks):find(function(each)
      return line >= math.min(each.startLine, each.endLine)
        and line <= math.max(each.startLine, each.endLine, 1)
    end)
  if line and not hunk then
    return text.warn("The agent did not change this line. ]c or :cnext goes to the next change.")
  end
  local params =
    vim.tbl_extend("error", scope(project), { path = file.absolutePath, hunk = hunk and hunk.id })
  project:call("changes.revert", params, function(result)
    text.notice(result.message)
    if files[2] or hunk and file.hunks[2] then
      fetch(project, done)
    else -- Asking again would give the changes of the turn before.
      done(keep_list_in_step(project, {}))
    end
  end)
end

local function show(project, files, path, line)
  diffs.close(project.review.diff)
  if not files[1] then
    return
  end
  local function map(buf, file, cursor)
    local function again(left)
      if vim.tbl_get(project.review, "diff", "tab") == vim.api.nvim_get_current_tabpage() then
        show(project, left, file.absolutePath)
      end
    end
    -- stylua: ignore
    windows.map(buf, {
      gr = { "Revert the hunk", function() revert(project, files, file, cursor(), again) end },
      gR = { "Revert the file", function() revert(project, files, file, nil, again) end },
    })
  end
  for _, file in ipairs(files) do
    file.name = file.path
  end
  project.review.diff = {
    files = files,
    sides = { "before", "after" },
    hint = "gr revert hunk · gR revert file",
    title = function(file)
      return ("%s (%s%s)"):format(file.path, file.status, (file.before or file.after) and "" or ", not shown")
    end,
    map = map,
  }
  local index = index_of(files, path)
  diffs.open(project.root, project.review.diff, index or 1, index and line)
end

local function if_any(done)
  return function(files)
    if not files[1] then
      return text.notice("Nothing was changed.")
    end
    done(files)
  end
end

---@param project nightdesk.Project
---@param word string "session", or empty for the last turn.
function M.list(project, word)
  diffs.close(project.review.diff)
  project.review = { whole = word == "session" }
  local title = "Nightdesk: changes of the " .. (project.review.whole and "session" or "last turn")
  fetch(
    project,
    if_any(function(files)
      vim.fn.setqflist({}, " ", { title = title, items = quickfix_items(files) })
      project.review.list = vim.fn.getqflist({ id = 0 }).id
      vim.cmd("botright copen")
      text.notice("Under the cursor: :Nightdesk diff, :Nightdesk revert [file]")
    end)
  )
end

---@param project nightdesk.Project
function M.diff(project)
  local path, line = place()
  fetch(
    project,
    if_any(function(files)
      show(project, files, path, line)
    end)
  )
end

---@param project nightdesk.Project
---@param word string "file", or empty for the hunk under the cursor.
function M.revert(project, word)
  local path, line = place()
  fetch(project, function(files)
    local file = files[index_of(files, path)]
    if not file then
      return text.warn("This file is not among the changes. :Nightdesk changes lists them.")
    end
    revert(project, files, file, word ~= "file" and line or nil, function() end)
  end)
end

return M
