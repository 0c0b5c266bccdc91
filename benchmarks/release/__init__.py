"""Speed and memory against another checkout's."""
