---Keeps a project's open files attached to its server, and in step with the disk.
local root = require("nightdesk.root")

local M = {}

local MOST_BYTES = 10e6 -- The server's file tools take no more.
local LSP_TAGFUNC = "v:lua.vim.lsp.tagfunc"

---@return string stamp Empty for a file that is not there.
local function stamp(buf)
  local stat = vim.uv.fs_stat(vim.api.nvim_buf_get_name(buf))
  return stat and ("%d.%d %d"):format(stat.mtime.sec, stat.mtime.nsec, stat.size) or ""
end

---@param buf integer
function M.mark_in_step(buf)
  vim.b[buf].nightdesk_stamp = stamp(buf)
end

---@param buf integer
function M.changed_on_disk(buf)
  return vim.b[buf].nightdesk_stamp ~= stamp(buf)
end

---@param client vim.lsp.Client
---@param buf integer
function M.attach(client, buf)
  local file = root.file(buf)
  if
    file
    and (vim.fs.relpath(client.root_dir, file) or vim.b[buf].nightdesk_root == client.root_dir)
    and not vim.bo[buf].binary
    and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= MOST_BYTES
  then
    if not vim.b[buf].nightdesk_stamp then
      M.mark_in_step(buf)
    end
    if vim.bo[buf].tagfunc ~= LSP_TAGFUNC then
      vim.b[buf].nightdesk_tagfunc = vim.bo[buf].tagfunc
    end
    vim.lsp.buf_attach_client(buf, client.id)
  end
end

---@param client vim.lsp.Client
function M.follow(client)
  local group = vim.api.nvim_create_augroup("nightdesk " .. client.id, {})
  vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufWritePost", "BufFilePre", "BufFilePost" }, {
    group = group,
    callback = function(event)
      if client:is_stopped() then
        return vim.api.nvim_del_augroup_by_id(group)
      elseif event.event ~= "BufFilePre" then
        M.mark_in_step(event.buf)
        -- Later, when the file's type is known.
        vim.schedule(function()
          M.attach(client, event.buf)
        end)
      elseif vim.lsp.buf_is_attached(event.buf, client.id) then
        vim.lsp.buf_detach_client(event.buf, client.id)
      end
    end,
  })
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    M.attach(client, buf)
  end
end

---Neovim gives `K` and 'tagfunc' to any server with hover and definitions. Ours would answer neither for
---most code, so outside skill files they stay as they were, until a real language server takes them.
---@param buf integer
function M.give_back_defaults(_, buf)
  local function others_have(method)
    return vim.iter(vim.lsp.get_clients({ bufnr = buf, method = method })):any(function(client)
      return client.name ~= "nightdesk"
    end)
  end
  if vim.list_contains({ "SKILL.md", "MEMORY.md" }, vim.fs.basename(vim.api.nvim_buf_get_name(buf))) then
    return
  end
  if vim.bo[buf].tagfunc == LSP_TAGFUNC and not others_have("textDocument/definition") then
    vim.bo[buf].tagfunc = vim.b[buf].nightdesk_tagfunc or ""
  end
  for _, map in ipairs(vim.api.nvim_buf_get_keymap(buf, "n")) do
    if map.lhs == "K" and map.desc == "vim.lsp.buf.hover()" and not others_have("textDocument/hover") then
      vim.api.nvim_buf_del_keymap(buf, "n", "K")
    end
  end
end

---Show what commands and commits wrote to the disk, wherever Neovim can do so without asking.
---@param client vim.lsp.Client?
function M.reload_changed(client)
  for buf in pairs(client and vim.deepcopy(client.attached_buffers) or {}) do
    if vim.api.nvim_buf_is_loaded(buf) and not vim.bo[buf].modified and M.changed_on_disk(buf) then
      vim.api.nvim_buf_call(buf, function()
        if vim.o.autoread and stamp(buf) ~= "" then
          vim.cmd(vim.b.nightdesk_stamp == "" and "silent edit" or "silent checktime " .. buf)
        end
      end)
    end
  end
end

---@param uri string
---@return integer? buf
function M.by_uri(uri)
  return vim.iter(vim.api.nvim_list_bufs()):find(function(buf)
    return vim.api.nvim_buf_is_loaded(buf) and vim.uri_from_bufnr(buf) == uri
  end)
end

return M
