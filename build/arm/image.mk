# The flashable image.
