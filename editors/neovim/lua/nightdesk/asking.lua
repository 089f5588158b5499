---The subcommands that send a message about what the user is looking at.
local arguments = require("nightdesk.arguments")
local diagnostics = require("nightdesk.diagnostics")
local roots = require("nightdesk.root")
local text = require("nightdesk.text")

local M = {}

local IMAGE_TYPES = { png = "png", jpg = "jpeg", jpeg = "jpeg", gif = "gif", webp = "webp" }
local MOST_IMAGE_BYTES = 5e6 -- The server takes no more.

---@param range? [integer, integer]
---@return nightdesk.Context?
local function context(range)
  local buf = vim.api.nvim_get_current_buf()
  local file = roots.file(buf)
  if not range then
    return file and { file = file } or nil
  end
  local first, last = unpack(range)
  local lines = table.concat(vim.api.nvim_buf_get_lines(buf, first - 1, last, true), "\n")
  local selection = { text = lines, startLine = first, endLine = last }
  return { file = file, selection = selection, diagnostics = diagnostics.problems(buf, first, last) }
end

local function cursor_line()
  return { vim.fn.line("."), vim.fn.line(".") }
end

---@param project nightdesk.Project
---@param prompt string
---@param range? [integer, integer]
function M.ask(project, prompt, range)
  local chat = project.chat
  chat.attached.context = range and context(range)
  if prompt == "" then
    chat.panel:focus()
  else
    chat:send(prompt, context())
  end
end

---@param project nightdesk.Project
---@param instruction string
---@param range? [integer, integer]
function M.edit(project, instruction, range)
  local about = context(range)
  if not (about and about.file) then
    return text.warn("This buffer is not a file.")
  end
  local function send(given)
    if given and given ~= "" then
      project.chat.attached.context = about
      project.chat:send(("Edit %s: %s"):format(range and "the selected lines" or "this file", given))
    end
  end
  if instruction == "" then
    vim.ui.input({ prompt = "Edit how? " }, send)
  else
    send(instruction)
  end
end

---@param project nightdesk.Project
---@param hint string
---@param range? [integer, integer]
function M.fix(project, hint, range)
  local about = assert(context(range or cursor_line()))
  if #about.diagnostics == 0 then
    return text.warn(
      range and "These lines have no diagnostic."
        or "This line has no diagnostic. :%Nightdesk fix takes the file."
    )
  end
  project.chat.attached.context = about
  project.chat:send(
    vim.trim((#about.diagnostics == 1 and "Fix this problem. " or "Fix these problems. ") .. hint)
  )
end

---@param project nightdesk.Project
---@param name string Empty to drop what is attached.
function M.image(project, name)
  local chat, path = project.chat, arguments.path((name:gsub("\\ ", " ")))
  local kind, stat = IMAGE_TYPES[vim.fn.fnamemodify(path, ":e"):lower()], vim.uv.fs_stat(path)
  if name == "" then
    chat.attached = { images = {} }
  elseif not (kind and stat and stat.type == "file" and vim.fn.filereadable(path) == 1) then
    return text.warn(name .. " is not a PNG, JPEG, GIF or WebP file.")
  elseif stat.size > MOST_IMAGE_BYTES then
    return text.warn(("%s is larger than %d MB."):format(name, MOST_IMAGE_BYTES / 1e6))
  else
    table.insert(
      chat.attached.images,
      { mediaType = "image/" .. kind, data = vim.base64.encode(vim.fn.readblob(path)) }
    )
  end
  chat.panel:focus()
end

return M
