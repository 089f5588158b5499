---Earlier conversations: resuming or rewinding one, and searching all.
local jobs = require("nightdesk.jobs")
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

local MOST_LISTED, MOST_HITS = 30, 20

---@param project nightdesk.Project
---@param query string Empty for the latest sessions.
function M.pick(project, query)
  local name = query == "" and "sessions.list" or "sessions.search"
  project:call(name, { query = query, limit = MOST_LISTED }, function(found)
    if #found == 0 then
      return text.notice(query == "" and "There are no sessions here yet." or "No session matches.")
    end
    vim.ui.select(found, {
      prompt = "Resume a session",
      kind = "nightdesk.session",
      format_item = function(each)
        local is_elsewhere = (each.folder or "") ~= "" and each.folder ~= project.root
        return ("%s  %s (%s%s)"):format(
          each.updated:sub(1, 10),
          text.one_line(each.title, 60),
          text.counted(each.messages, "message"),
          is_elsewhere and ", in " .. text.one_line(vim.fn.fnamemodify(each.folder, ":~")) or ""
        )
      end,
    }, function(chosen)
      if chosen then
        project.chat:switch(chosen.sessionId)
      end
    end)
  end)
end

---@param project nightdesk.Project
---@param what string "files" or "conversation"; empty for both.
function M.rewind(project, what)
  local session = project.chat.session
  local function rewind(message)
    local params = { sessionId = session, messageId = message.messageId, what = what ~= "" and what or nil }
    jobs.run(project, "rewind", params, function(result)
      project.chat:switch(session, result.prompt)
    end)
  end
  project:call("sessions.show", { sessionId = session }, function(shown)
    local starts = vim.iter(shown.messages):rev():filter(function(message)
      return message.role == "user" and message.text ~= "" and not message.steers
    end)
    vim.ui.select(starts:totable(), {
      prompt = "Go back to before",
      kind = "nightdesk.message",
      format_item = function(message)
        return text.one_line(message.text, 70)
      end,
    }, function(chosen)
      if chosen then
        rewind(chosen)
      end
    end)
  end)
end

---@param project nightdesk.Project
---@param query string
function M.search(project, query)
  if query == "" then
    return vim.ui.input({ prompt = "Search sessions: " }, function(given)
      if given and given ~= "" then
        M.search(project, given)
      end
    end)
  end
  project:call("sessions.search", { query = query, limit = MOST_HITS }, function(hits)
    local items = {}
    local function locate(hit)
      if not hit then
        vim.fn.setqflist({}, " ", { title = "Nightdesk: " .. query, items = items })
        return vim.cmd("botright copen")
      end
      project:call(
        "sessions.locate",
        { sessionId = hit.sessionId, messageId = hit.messageId, query = query },
        function(place)
          local buf = vim.fn.bufadd(place.path)
          vim.b[buf].nightdesk_root = project.root
          vim.cmd("silent! checktime " .. buf) -- The transcript may have grown since it was opened.
          table.insert(items, {
            bufnr = buf,
            lnum = place.line,
            module = text.one_line(hit.title, 30),
            text = text.one_line(hit.snippet),
          })
          locate(hits[#items + 1])
        end
      )
    end
    if #hits == 0 then
      return text.notice("No session matches.")
    end
    locate(hits[1])
  end)
end

---@param project nightdesk.Project
---@param session string
---@param message? integer
---@param quote string
function M.open_message(project, session, message, quote)
  project:call("sessions.locate", { sessionId = session, messageId = message, query = quote }, function(place)
    windows.open_file(project, place.path, place.line)
  end)
end

return M
