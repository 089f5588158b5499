-- Plugin managers look only at the top of a repository. The Neovim plugin is in editors/neovim.
local plugin = vim.fn.fnamemodify(debug.getinfo(1, "S").source:sub(2), ":p:h:h") .. "/editors/neovim"
vim.o.runtimepath = vim.fn.escape(plugin, ",") .. "," .. vim.o.runtimepath
dofile(plugin .. "/plugin/nightdesk.lua")
