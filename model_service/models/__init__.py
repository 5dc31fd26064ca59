"""Models as users manage them: trained, activated, watched, retrained."""
