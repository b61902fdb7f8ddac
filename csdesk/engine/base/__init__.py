"""What every layer uses: findings, progress, wording, files and kernels."""
