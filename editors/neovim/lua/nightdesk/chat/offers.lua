---Next steps that wait in the chat, such as accepting a plan. They lapse when a message is sent.
local text = require("nightdesk.text")

---@class nightdesk.Offer: nightdesk.Block
---@field text string
---@field run fun(taken: fun())

---@class nightdesk.Offers
---@field private page nightdesk.Page
---@field private open nightdesk.Offer[]
local Offers = {}
Offers.__index = Offers

---@param page nightdesk.Page
function Offers.new(page)
  return setmetatable({ page = page, open = {} }, Offers)
end

---@param title string It replaces an earlier offer of that title.
---@param run fun(taken: fun()) It calls `taken` once the user can no longer back out.
function Offers:add(title, run)
  self:drop(title)
  table.insert(self.open, { kind = "offer", text = title, run = run })
  self.page:add(self.open[#self.open])
end

---@param title? string By default all.
function Offers:drop(title)
  for index = #self.open, 1, -1 do
    local offer = self.open[index]
    if not title or offer.text == title then
      offer.outcome = "dropped"
      self.page:touch(table.remove(self.open, index))
    end
  end
end

function Offers:take()
  local function run(offer)
    if offer and not offer.outcome then
      offer.run(function()
        self:drop(offer.text)
      end)
    end
  end
  if #self.open > 1 then
    vim.ui.select(vim.list_slice(self.open), {
      prompt = "Which step?",
      kind = "nightdesk.offer",
      format_item = function(offer)
        return text.one_line(offer.text)
      end,
    }, run)
  elseif self.open[1] then
    run(self.open[1])
  else
    text.notice("No step is on offer.")
  end
end

return Offers
