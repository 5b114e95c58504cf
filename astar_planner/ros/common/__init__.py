"""What every node needs: TF, diagnostics, timers, and starting and stopping."""
