---The lines above and below the chat's windows: settings, spending, attachments and keys.
local text = require("nightdesk.text")
local windows = require("nightdesk.windows")

local M = {}

---@param message { context?: nightdesk.Context, images: table[] }
---@return string label What goes with a message, besides the name of the current file.
function M.describe(message)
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

---@param chat nightdesk.Chat
---@param input? integer The buffer.
function M.update(chat, input)
  local spent, mode, state = chat.spent, chat:setting("approval"), chat.project:state()
  local attached = M.describe(chat.attached)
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
    chat:setting("model") or false,
    mode and "mode " .. mode
  )
  show(
    chat.page.buf,
    "statusline",
    state,
    spent.tokens > 0 and text.spent(spent.tokens, spent),
    spent.window and ("%d%% of context"):format(100 * spent.fill / spent.window)
  )
  local hint = state == "waiting" and "<Esc>, then ga allow · gr reject"
    or chat:busy() and "<C-s> steer · <Esc><C-c> stop"
    or "<C-s> send · @file · /skill"
  show(input, "winbar", attached, hint)
end

return M
