"""What people look at: the HTML report and the live viewer."""
