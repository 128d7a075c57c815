subdir('encoders')
