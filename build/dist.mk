# Packages and tarballs.
