"""What a model can tell beyond a label: strange rows, doubtful labels, and a view of itself."""
