"""Pages as OCR engines export them, collections of them, and reports for review."""
