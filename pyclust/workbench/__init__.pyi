from .comparison import compare as compare
from .papers import Reproduction as Reproduction
from .papers import reproduce as reproduce
from .summary import Summary as Summary
from .summary import summarize as summarize
from .tuning import tune as tune
