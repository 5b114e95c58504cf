"""What every node needs: TF, diagnostics, QoS, timers, and starting and stopping."""
