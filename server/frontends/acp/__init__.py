"""The Agent Client Protocol, which Zed, JetBrains and several Neovim plugins speak."""
