from .models import load as load
from .models import save as save
from .scaled import Scaled as Scaled
from .tables import write_table as write_table
