"""Pages that the user hands over: from Python, a file or a spider of their own."""
