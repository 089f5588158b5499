if vim.g.loaded_nightdesk then
  return
end
vim.g.loaded_nightdesk = true

if vim.fn.has("nvim-0.11") == 0 then
  vim.notify("Nightdesk needs Neovim 0.11 or newer.", vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command("Nightdesk", function(call)
  require("nightdesk.commands").run(call)
end, {
  nargs = "*",
  range = true,
  desc = "The Nightdesk coding agent",
  complete = function(lead, line, column)
    return require("nightdesk.commands").complete(lead, line:sub(1, column))
  end,
})

local function plug(mode, name, keys)
  vim.api.nvim_set_keymap(
    mode,
    ("<Plug>(nightdesk-%s)"):format(name),
    keys,
    { noremap = true, silent = true }
  )
end
local names =
  "ask edit fix chat toggle new cancel undo redo changes allow reject go diff review sessions search skills log"
for name in names:gmatch("%S+") do
  plug("n", name, ("<Cmd>Nightdesk %s<CR>"):format(name))
end
for _, name in ipairs({ "ask", "edit", "fix" }) do
  plug("x", name, (":Nightdesk %s<CR>"):format(name))
end

-- Waits, so that the first screen and the project's own language servers come first.
local function autostart(buf)
  vim.defer_fn(function()
    require("nightdesk.root").autostart(buf)
  end, 500)
end
vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile" }, {
  group = vim.api.nvim_create_augroup("nightdesk", {}),
  callback = function(event)
    autostart(event.buf)
  end,
})
if vim.v.vim_did_enter == 1 then
  autostart(vim.api.nvim_get_current_buf())
end
