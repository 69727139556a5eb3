weir_layer(survey)
