"""Skills from elsewhere: quarantine, guard, preview, then one commit that says where they came from."""
