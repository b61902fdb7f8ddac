"""Was my file read correctly? What am I predicting?"""
