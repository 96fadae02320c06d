"""What people look at: the picture of a pulse, the HTML report and the live viewer."""
