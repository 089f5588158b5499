---How each kind of block in the chat reads, as Markdown.
local text = require("nightdesk.text")

---@class nightdesk.Block
---@field kind "heading"|"text"|"reasoning"|"note"|"details"|"offer"|"tool"|"question"
---@field text? string
---@field highlight? string
---@field name? string Of a tool.
---@field title? string
---@field outcome? string Unset while a call runs or a question waits.
---@field steps? nightdesk.Block[] A subagent's own calls.
---@field approval? nightdesk.Approval
---@field left_out? table<string, true> The paths of a question's files that a yes will not cover.

---@class nightdesk.View
---@field lines string[]
---@field highlight? string For the first line.
---@field all_highlighted? boolean
---@field folded? boolean

local M = {}

local LIVE_LINES = 6
local TALL_LINES, TALL_BYTES = 12, 500 -- The top of such a question may be out of view.
local SIGNS = { ok = "✓", failed = "✗", rejected = "⊘", skipped = "⊘", interrupted = "!" }
local REMARKS = { skipped = " (never ran)", interrupted = " (interrupted)" }

---@type table<string, fun(block: nightdesk.Block, is_last: boolean): nightdesk.View>
local render = {}

function render.heading(block)
  return { lines = { "## " .. block.text } }
end

function render.text(block)
  local content = block.text:gsub("^%s*\n", "")
  local lines, open = content:find("%S") and text.lines(content) or {}, nil
  for _, line in ipairs(lines) do
    local fence, rest = line:match("^ ? ? ?([`~][`~][`~]+)(.*)")
    if fence and open then
      open = not (vim.startswith(fence, open) and vim.trim(rest) == "") and open or nil
    elseif fence and not rest:find("`") then
      open = fence
    end
  end
  -- A code block that is left open would swallow the rest of the chat.
  table.insert(lines, open)
  return { lines = lines }
end

local function with_body(header, body, highlight, folded, language)
  local lines = body:find("%S") and text.fenced(body, language) or {}
  local suffix = folded and #lines > 0 and " ▸" or ""
  table.insert(lines, 1, text.one_line(header) .. suffix)
  return { lines = lines, highlight = highlight, folded = suffix ~= "" }
end

local function tail(content)
  local lines = text.lines(content)
  return table.concat(lines, "\n", math.max(1, #lines - LIVE_LINES + 1))
end

---A long thought is folded once it is over.
function render.reasoning(block, is_last)
  local lines = vim.tbl_map(function(line)
    return "┊ " .. line
  end, block.text:find("%S") and text.lines(vim.trim(block.text)) or {})
  local folded = #lines > TALL_LINES and not is_last
  lines[1] = lines[1] and lines[1] .. (folded and " ▸" or "")
  return { lines = lines, highlight = lines[1] and "NightdeskMuted", all_highlighted = true, folded = folded }
end

function render.note(block)
  return { lines = { "· " .. text.one_line(block.text) }, highlight = block.highlight or "NightdeskMuted" }
end

function render.details(block)
  return with_body("· " .. block.title, block.text, block.highlight or "NightdeskMuted", true)
end

function render.offer(block)
  if block.outcome then
    return { lines = {} }
  end
  return { lines = { "`go` " .. text.one_line(block.text) }, highlight = "NightdeskQuestion" }
end

local function headline(call)
  return ("%s %s %s%s"):format(
    SIGNS[call.outcome] or "…",
    call.name,
    call.title,
    REMARKS[call.outcome] or ""
  )
end

function render.tool(block)
  local steps = table.concat(vim.tbl_map(headline, block.steps or {}), "\n")
  local body = (steps ~= "" and steps .. "\n" or "") .. block.text
  local highlight = block.outcome == "failed" and "NightdeskFailed" or "NightdeskMuted"
  return with_body(headline(block), block.outcome and body or tail(body), highlight, block.outcome ~= nil)
end

function render.question(block)
  local approval = assert(block.approval)
  local is_edit = approval.kind == "edit"
  local parts = { approval.detail }
  if
    not is_edit
    and approval.subject ~= approval.detail
    and not approval.title:find(approval.subject, 1, true)
  then
    table.insert(parts, 1, approval.subject)
  end
  local body, language = table.concat(parts, "\n"), is_edit and "diff" or nil
  if block.outcome then
    local reason = (block.text or "") ~= "" and ": " .. block.text or ""
    return with_body(
      ("↳ %s%s"):format(block.outcome, reason),
      approval.title .. "\n" .. body,
      "NightdeskMuted",
      true,
      language
    )
  end
  local origin = block.title and ("[%s] "):format(block.title) or ""
  local view = with_body("? " .. origin .. approval.title, body, "NightdeskQuestion", false, language)
  if #view.lines > TALL_LINES or #body > TALL_BYTES then
    local size = text.counted(#view.lines - 3, "line")
    table.insert(view.lines, ("↑ %s: %s"):format(size, text.one_line(approval.title)))
  end
  for _, file in ipairs(approval.files) do
    table.insert(view.lines, (block.left_out[file.path] and "⊘ " or "✓ ") .. text.one_line(file.name))
  end
  table.insert(view.lines, "`ga` allow · `gr` reject" .. (is_edit and " · `gd` side by side" or ""))
  table.insert(view.lines, approval.files[1] and "`gx` leave a file out" or nil)
  if approval.always ~= "" then
    table.insert(view.lines, "`gA` always allow " .. text.one_line(approval.always))
  end
  return view
end

---@param block nightdesk.Block
---@param is_last boolean
---@return nightdesk.View
function M.render(block, is_last)
  return render[block.kind](block, is_last)
end

---Prose stands apart; calls and notes stack up.
---@param block nightdesk.Block
function M.is_prose(block)
  return block.kind == "heading" or block.kind == "text"
end

return M
