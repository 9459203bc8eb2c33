from_auto   = "auto"
from_nearby = "auto"
from_flag   = "auto"
