# Wheels are read with libzip and ISA-L, and written with libzip.
PACKAGES += libzip libisal
