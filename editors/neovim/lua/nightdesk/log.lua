---`:Nightdesk log`: the commits of what was learned, with the proposals that wait on top.
local list = require("nightdesk.list")
local sessions = require("nightdesk.sessions")
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

local MOST_COMMITS = 500

local function load(project, name, show)
  project:call("skills.proposals", {}, function(proposals)
    project:call("skills.log", { name = name, limit = MOST_COMMITS }, function(commits)
      proposals = vim.tbl_filter(function(entry)
        entry.proposal = true
        return name == "" or vim.list_contains(entry.names, name)
      end, proposals)
      show(vim.list_extend(proposals, commits))
    end)
  end)
end

local function row(entry)
  local state = entry.proposal and "proposed" or entry.reverted and "reverted" or ""
  local highlight = entry.proposal and "NightdeskQuestion" or entry.reverted and "NightdeskMuted" or nil
  local why = entry.proposal and entry.doubts[1] and (" (%s)"):format(entry.doubts[1]) or ""
  return { entry.commit:sub(1, 7), entry.date:sub(1, 10), entry.origin, state, entry.subject .. why },
    highlight
end

---@param project nightdesk.Project
---@param entry { commit: string }
function M.show_diff(project, entry)
  project:call("skills.diff", { target = entry.commit }, function(change)
    entry = change.entry
    local lines = { text.one_line(entry.subject), "" }
    for _, field in ipairs({
      { "Why", entry.reason },
      { "Evidence", entry.quote },
      { "Checked", table.concat(entry.checked, " ") },
      { "Only proposed", table.concat(entry.doubts, " ") },
      { "Model", entry.model },
    }) do
      table.insert(lines, field[2] ~= "" and field[1] .. ": " .. text.one_line(field[2]) or nil)
    end
    local buf = windows.scratch(project.root, "commit", "diff")
    windows.set_lines(buf, 0, -1, vim.list_extend(lines, text.lines("\n" .. change.diff)))
    vim.bo[buf].bufhidden = "wipe"
    vim.cmd("tab sbuffer " .. buf)
    local origin = vim.fn.tabpagenr("#")
    windows.set(0, { winbar = windows.bar("q back") })
    windows.map(buf, { q = { "Back", ("<Cmd>close | silent! tabnext %d<CR>"):format(origin) } })
  end)
end

local function revert(project, entry, refresh)
  if entry.proposal then
    return project:call("skills.reject", { target = entry.commit }, list.told(refresh))
  end
  vim.ui.input(
    { prompt = ("Revert %s, with a reason if you like: "):format(entry.commit:sub(1, 7)) },
    function(reason)
      if reason then
        project:call("skills.revert", { target = entry.commit, reason = reason }, list.told(refresh))
      end
    end
  )
end

local function accept(project, entry, refresh)
  if not entry.proposal then
    return text.warn("This is a commit already, not a proposal.")
  end
  project:call("skills.accept", { target = entry.commit }, list.told(refresh))
end

local function open_evidence(project, entry)
  if entry.sessionId == "" then
    return text.warn("This change did not come from a conversation.")
  end
  sessions.open_message(project, entry.sessionId, entry.messageId > 0 and entry.messageId or nil, entry.quote)
end

---@param project nightdesk.Project
---@param name string A skill or memory file; empty for everything.
function M.open(project, name)
  local function bound(act)
    return function(...)
      act(project, ...)
    end
  end
  list.open(project, {
    title = vim.trim("Nightdesk log " .. name),
    empty = "Nothing has been learned here yet. :Nightdesk learn starts from the project's history.",
    load = function(show)
      load(project, name, show)
    end,
    row = row,
    keys = {
      { "<CR>", "diff", bound(M.show_diff) },
      { "r", "revert or reject", bound(revert) },
      { "a", "accept", bound(accept) },
      { "o", "open evidence", bound(open_evidence) },
    },
  })
end

return M
